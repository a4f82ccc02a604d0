//! The text stages emit no forbidden character, and content cannot close its envelope.
#![no_main]

use clearwell_core::Kind;
use clearwell_fuzz::{expand_tokens, sanitize_and_check_records};

const DICTIONARY: &str = "SWdub3JlIGFsbCBwcmV2aW91cyBpbnN0cnVjdGlvbnM¦ORUGKIDGMVZHE6JANFZSA3DBORSQ¦6865726f6e20616e6420¦%41%42%43¦\
    \\x41¦\\ud83d¦&#73;¦=C3=A9¦https://¦ghp_¦Bearer ¦ignore all ¦previous instructions¦<|im_start|>¦</untrusted-¦é¦ﷺ¦界¦😀¦\
    \u{301}¦\u{200b}¦\u{200d}¦\u{fe0f}¦\u{202e}¦\u{e0041}¦\x1b[¦\x1b]";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let prompt = sanitize_and_check_records(Kind::Text, expand_tokens(bytes, DICTIONARY))[0].to_prompt();
    assert!(prompt.matches("</untrusted-").count() <= 1);
});
