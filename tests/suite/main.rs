//! End-to-end tests, which start the binary. They form one test binary so that they are linked once.

mod boundary;
mod canary;
mod check;
mod differential;
mod envelope;
mod explain;
mod mailbox;
mod manual;
#[cfg(feature = "service")]
mod operations;
mod run;
