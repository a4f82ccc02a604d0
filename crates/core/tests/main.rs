//! Integration tests of the core, in one binary so that they are linked once.

mod cases;
mod engine;
mod envelope;
mod pages;
mod pipelines;
mod sources;
mod text;

/// Reads case files and temporary files. The core has no file system loader of its own.
struct TestFileLoader;

impl clearwell_core::FileLoader for TestFileLoader {
    fn read_file(&self, path: &std::path::Path) -> std::io::Result<Vec<u8>> {
        std::fs::read(path)
    }
}
