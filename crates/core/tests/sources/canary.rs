//! Positive control for the end-to-end canary test: the samples deliver a canary that is not concealed.

use clearwell_test_support::{CANARY, build_samples};

use super::{contains_canary, sanitize_to_records};

#[test]
fn visible_canary_is_delivered_by_every_sample() {
    for (kind, sample) in build_samples(CANARY) {
        assert!(sanitize_to_records(kind, sample).iter().all(contains_canary), "{kind:?}");
    }
}
