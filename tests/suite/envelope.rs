//! The envelope in the output of `clearwell run --output prompt` and `clearwell contract`.

use clearwell_test_support::run_clearwell;

#[test]
fn withheld_record_renders_as_fixed_notice() {
    let output = run_clearwell(&["run", "--output", "prompt"], "%PDF-1.7 pelican");
    assert!(output.stdout.starts_with("<withheld verdict=error kind=text error=UNSUPPORTED_TYPE"), "{}", output.stdout);
    assert!(!output.stdout.contains("pelican"));
}

#[test]
fn contract_documents_envelope_tags() {
    let contract = run_clearwell(&["contract"], "").stdout;
    assert!(contract.contains("</untrusted-N>") && contract.contains("<withheld"));
}
