//! The OpenAPI document and the record's JSON Schema, generated from the types.

use clearwell_boundary::{Decision, GateRequest, Proposal, Ruling};
use clearwell_core::{Item, Record};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::body::Request;
use super::endpoint::{AccessLevel, Endpoint};
use super::problem::{HandlerResult, Problem};
use super::response::{JSON_CONTENT_TYPE, NDJSON_CONTENT_TYPE, build_response};
use super::sanitize::{QueryParameters, Records};
use super::state::AppState;

const API_DESCRIPTION: &str =
    "Stands between untrusted content and an LLM agent: the agent reads what a person would have seen";

pub async fn serve_openapi_document(app: &AppState, _: Request) -> HandlerResult {
    let mut generators = SchemaGenerators {
        request_generator: build_schema_settings().into_generator(),
        response_generator: build_schema_settings().for_serialize().into_generator(),
    };
    let mut paths = Map::new();
    for endpoint in &app.endpoints {
        let Some(mut operation) = generators.describe_endpoint(endpoint) else { continue };
        operation["responses"]["default"] = json!({
            "description": "An error response. Status 503 includes a Retry-After header.",
            "content": { JSON_CONTENT_TYPE: generators.build_response_schema::<Problem>() },
        });
        operation["security"] =
            if endpoint.access_level == AccessLevel::Authenticated { json!([{ "token": [] }, {}]) } else { json!([]) };
        paths.insert(endpoint.path.to_owned(), json!({ endpoint.method.as_str().to_lowercase(): operation }));
    }
    let mut definitions = generators.request_generator.take_definitions(true);
    definitions.extend(generators.response_generator.take_definitions(true));
    let document = json!({
        "openapi": "3.1.0",
        "info": { "title": "Clearwell", "version": env!("CARGO_PKG_VERSION"), "description": API_DESCRIPTION },
        "paths": paths,
        "components": { "schemas": definitions, "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
    });
    Ok(build_response(JSON_CONTENT_TYPE, format!("{document:#}\n")))
}

pub async fn serve_record_schema(_: &AppState, _: Request) -> HandlerResult {
    let schema = SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<Record>();
    Ok(build_response("application/schema+json", format!("{:#}\n", schema.as_value())))
}

fn build_schema_settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into())
}

struct SchemaGenerators {
    request_generator: SchemaGenerator,
    response_generator: SchemaGenerator,
}

impl SchemaGenerators {
    /// Returns the OpenAPI operation for `endpoint`, or `None` for a playground route.
    fn describe_endpoint(&mut self, endpoint: &Endpoint) -> Option<Value> {
        let describe_get_operation = |operation_id: &str, summary: &str, content_type: &str| json!({ "operationId": operation_id, "summary": summary, "responses": describe_success_response(summary, content_type, json!({})) });
        Some(match endpoint.path {
            "/v1/sanitize" => json!({
                "operationId": "sanitize",
                "summary": "Sanitize one raw body of up to 16 MiB",
                "parameters": self.describe_query_parameters(),
                "requestBody": { "required": true, "content": { "*/*": {} } },
                "responses": describe_success_response("One record per entry, regardless of verdict", JSON_CONTENT_TYPE, self.build_response_schema::<Records>()),
            }),
            "/v1/stream" => json!({
                "operationId": "stream",
                "summary": "Sanitize a stream of items, one per line; query parameters set their defaults",
                "parameters": self.describe_query_parameters(),
                "requestBody": { "required": true, "content": { NDJSON_CONTENT_TYPE: self.build_request_schema::<Item>() } },
                "responses": describe_success_response("Records, one per line, in input order", NDJSON_CONTENT_TYPE, self.build_response_schema::<Record>()),
            }),
            "/v1/gate" => json!({
                "operationId": "gate",
                "summary": "Validate an agent's rewrite of a Markdown text against a scope",
                "requestBody": { "required": true, "content": { JSON_CONTENT_TYPE: self.build_request_schema::<GateRequest>() } },
                "responses": describe_success_response("The ruling, with an `artifact_ref` if it rejects", JSON_CONTENT_TYPE, self.build_response_schema::<Ruling>()),
            }),
            "/v1/broker" => json!({
                "operationId": "broker",
                "summary": "Evaluate a proposed tool call against the service's policy",
                "requestBody": { "required": true, "content": { JSON_CONTENT_TYPE: self.build_request_schema::<Proposal>() } },
                "responses": describe_success_response("The decision, whether or not it allows", JSON_CONTENT_TYPE, self.build_response_schema::<Decision>()),
            }),
            "/v1/hooks/{name}" => json!({
                "operationId": "hook",
                "summary": "Receive a signed GitHub or Slack webhook and publish its records",
                "parameters": [{ "name": "name", "in": "path", "required": true, "schema": { "type": "string" } }],
                "requestBody": { "required": true, "content": { JSON_CONTENT_TYPE: {}, "application/x-www-form-urlencoded": {} } },
                "responses": {
                    "200": { "description": "The response to Slack's challenge or GitHub's ping" },
                    "202": { "description": "The queue has confirmed the records" },
                },
            }),
            "/healthz" => describe_get_operation("health", "The process is alive", "text/plain"),
            "/readyz" => describe_get_operation("readiness", "The process is ready for requests", "text/plain"),
            "/metrics" => describe_get_operation("metrics", "Prometheus metrics", "text/plain"),
            "/openapi.json" => describe_get_operation("openapi", "This document", JSON_CONTENT_TYPE),
            "/record.schema.json" => {
                describe_get_operation("recordSchema", "The JSON Schema of a record", "application/schema+json")
            }
            _ => return None,
        })
    }

    fn describe_query_parameters(&mut self) -> Vec<Value> {
        let schema = QueryParameters::json_schema(&mut self.request_generator);
        let describe_parameter = |(name, schema): (&String, &Value)| json!({ "name": name, "in": "query", "description": schema["description"], "schema": schema });
        schema.get("properties").and_then(Value::as_object).into_iter().flatten().map(describe_parameter).collect()
    }

    fn build_request_schema<T: JsonSchema>(&mut self) -> Value {
        json!({ "schema": self.request_generator.subschema_for::<T>() })
    }

    fn build_response_schema<T: JsonSchema>(&mut self) -> Value {
        json!({ "schema": self.response_generator.subschema_for::<T>() })
    }
}

fn describe_success_response(description: &str, content_type: &str, content: Value) -> Value {
    json!({ "200": { "description": description, "content": { content_type: content } } })
}
