//! Integration tests of the action broker and the gate, in one binary so that they are linked once.

mod broker;
mod gate;
mod paths;
