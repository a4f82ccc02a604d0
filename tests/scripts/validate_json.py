"""Reads [schema, instance] pairs from standard input, and prints whether each instance is valid."""

import json
import sys

from jsonschema import Draft202012Validator

test_cases = json.load(sys.stdin)
for schema, _ in test_cases:
    Draft202012Validator.check_schema(schema)
print(json.dumps([Draft202012Validator(schema).is_valid(instance) for schema, instance in test_cases]))
