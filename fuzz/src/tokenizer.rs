//! Differential test: Clearwell's tokenizer must produce the same tree as html5ever's.
#![no_main]

const DICTIONARY: &str = "<!--¦-->¦<![CDATA[¦]]>¦<!DOCTYPE html¦&amp¦&not¦&#x¦é¦<p¦<b>¦</b>¦<table>¦<td>¦<select>¦<svg>¦<math>¦\
    <script>¦</script¦<style>¦</style¦<textarea>¦<title>¦<template>¦<pre>¦<plaintext>¦<noscript>¦<frameset>¦ a=\"";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| clearwell_html::assert_same_tree(&clearwell_fuzz::expand_tokens(
    bytes, DICTIONARY
)));
