//! The set of pipelines that items select from.

use std::path::Path;
use std::sync::Arc;

use clearwell_types::{Refusal, VisibilityEngine};

use super::builtin::{BUILTIN_PIPELINES, BuiltinPipeline, find_builtin_pipeline};
use super::definition::Definition;
use super::markup::MarkupPolicy;
use super::{Example, Explanation, Pipeline, PipelineObserver, PipelineRun};
use crate::config::{ConfigError, ConfigFile, format_unknown_name_error};
use crate::context::Options;
use crate::detection::{DetectedKind, KindEvidence, KindHints, detect_kind_with_evidence};
use crate::engine::Engines;
use crate::file_loader::{FileLoader, NullFileLoader};
use crate::record::{Item, Record};
use crate::stage::Stages;

/// The pipelines that an item can select by name: the built-in ones and any that were loaded.
pub struct Pipelines {
    /// Options that apply to every item.
    pub options: Options,
    stages: Stages,
    engines: Engines,
    file_loader: Box<dyn FileLoader>,
    pipelines: Vec<Pipeline>,
}

impl Pipelines {
    /// Creates a set with the built-in pipelines.
    pub fn builtin() -> Self {
        Self::with_stages(Stages::default())
    }

    /// Creates a set with the built-in pipelines. Pipelines that are added later may use `stages`.
    pub fn with_stages(stages: Stages) -> Self {
        let build_pipeline = |builtin: &BuiltinPipeline| {
            Definition::from_text(builtin.name, builtin.toml)
                .build_pipeline(&stages, &NullFileLoader)
                .expect("the built-in pipelines are valid")
        };
        Self {
            options: Options::default(),
            pipelines: BUILTIN_PIPELINES.iter().map(build_pipeline).collect(),
            stages,
            engines: Engines::default(),
            file_loader: Box::new(NullFileLoader),
        }
    }

    /// Sets the loader for pipeline files, `extends` paths, rule packs and examples. Without one, any definition that
    /// refers to a file is an error.
    #[must_use]
    pub fn with_file_loader(self, file_loader: impl FileLoader + 'static) -> Self {
        Self { file_loader: Box::new(file_loader), ..self }
    }

    /// Registers `engine` in all current and future pipelines. The `visible` stage passes it the unmodified content of
    /// each item whose `content_type` is `media_type`, regardless of the item's kind. An engine for `text/html` replaces
    /// the built-in one, and receives all HTML decoded to UTF-8.
    #[must_use]
    pub fn with_engine(mut self, media_type: &'static str, engine: impl VisibilityEngine + 'static) -> Self {
        self.engines.register_engine(media_type, engine);
        self.pipelines.iter_mut().for_each(|pipeline| pipeline.engines = self.engines.clone());
        self
    }

    /// Loads the pipeline at `path` and returns its name, which is the file stem. Replaces any pipeline with that name.
    pub fn load_file(&mut self, path: &Path) -> Result<Arc<str>, ConfigError> {
        self.add_definition(&Definition::load_file(&*self.file_loader, path)?)
    }

    /// Defines the pipeline `name` from the TOML source `toml`.
    pub fn define(&mut self, name: &str, toml: &str) -> Result<Arc<str>, ConfigError> {
        self.add_definition(&Definition::from_text(name, toml))
    }

    /// Resolves `name_or_path`, the name of a loaded pipeline or a file to load, and returns the name to use in items.
    pub fn resolve_or_load(&mut self, name_or_path: &str) -> Result<Arc<str>, ConfigError> {
        let path = Path::new(name_or_path);
        match self.get(name_or_path) {
            Some(pipeline) => Ok(pipeline.name.clone()),
            None if path.extension().is_some() || self.file_loader.has_file(path) => self.load_file(path),
            None => {
                let message = format_unknown_name_error("pipeline", name_or_path, self.iter().map(Pipeline::get_name));
                Err(ConfigError { file: name_or_path.to_owned(), line: None, message })
            }
        }
    }

    /// Calls `create_observer` once for each pipeline that is already loaded, and replaces that pipeline's observer.
    pub fn set_observers<O: PipelineObserver + 'static>(&mut self, mut create_observer: impl FnMut(&Pipeline) -> O) {
        for pipeline in &mut self.pipelines {
            pipeline.observer = Some(Box::new(create_observer(pipeline)));
        }
    }

    /// Returns the pipeline called `name`.
    pub fn get(&self, name: &str) -> Option<&Pipeline> {
        self.iter().find(|pipeline| pipeline.get_name() == name)
    }

    /// Iterates over all pipelines.
    pub fn iter(&self) -> impl Iterator<Item = &Pipeline> {
        self.pipelines.iter()
    }

    /// Returns the pipeline that `item` names, or the default pipeline for its kind.
    pub fn select_pipeline(&self, item: &Item) -> Result<&Pipeline, Refusal> {
        self.resolve_item(item).map(|(pipeline, _)| pipeline)
    }

    /// Runs `item` through its pipeline. See [`Pipeline::run`].
    pub fn run(&self, item: &Item) -> Vec<Record> {
        self.process_item(item, false).records
    }

    /// Runs `item` through its pipeline and reports what was removed and why. See [`Pipeline::explain_item`].
    pub fn explain_item(&self, item: &Item) -> Explanation {
        self.process_item(item, true)
    }

    /// Loads the examples of a built-in pipeline, or those in `NAME.examples.jsonl` next to a pipeline file.
    pub fn load_examples(&self, name_or_path: &str) -> Result<Vec<Example>, ConfigError> {
        let path = Path::new(name_or_path).with_extension("examples.jsonl");
        let file = match find_builtin_pipeline(name_or_path) {
            Some(builtin) => Some(ConfigFile { name: path.display().to_string(), text: builtin.examples.to_owned() }),
            None => ConfigFile::load_optional_file(&*self.file_loader, &path)?,
        };
        file.map_or(Ok(Vec::new()), |file| Example::parse_file(&file))
    }

    fn process_item(&self, item: &Item, should_explain: bool) -> Explanation {
        match self.resolve_item(item) {
            Ok((pipeline, detected_kind)) => {
                PipelineRun::new(pipeline, item, detected_kind, self.options, should_explain).process_item()
            }
            Err(refusal) => {
                Explanation { records: vec![Record::from_refusal(item, refusal)], ..Explanation::default() }
            }
        }
    }

    /// Returns the pipeline for `item`, and the kind as which it parses `item`.
    fn resolve_item(&self, item: &Item) -> Result<(&Pipeline, DetectedKind), Refusal> {
        if let Some(name) = &item.pipeline {
            let pipeline = self.get(name).ok_or(Refusal::UnknownPipeline)?;
            return Ok((pipeline, pipeline.detect_item_kind(item)));
        }
        let detected_kind = detect_kind_with_evidence(KindHints::from_item(item));
        let pipeline = self.get(detected_kind.kind.get_default_pipeline()).ok_or(Refusal::UnknownPipeline)?;
        // The content selected the pipeline, so the pipeline's kind must not turn a guess into a declaration.
        let is_selected_by_content = detected_kind.evidence != KindEvidence::Declaration
            && pipeline.kind == Some(detected_kind.kind)
            && pipeline.markup_policy != MarkupPolicy::Pass;
        Ok((pipeline, if is_selected_by_content { detected_kind } else { pipeline.detect_item_kind(item) }))
    }

    fn add_definition(&mut self, definition: &Definition) -> Result<Arc<str>, ConfigError> {
        let mut pipeline = definition.build_pipeline(&self.stages, &*self.file_loader)?;
        pipeline.engines = self.engines.clone();
        let name = pipeline.name.clone();
        self.pipelines.retain(|existing_pipeline| existing_pipeline.name != name);
        self.pipelines.push(pipeline);
        Ok(name)
    }
}

#[cfg(test)]
mod tests {
    use std::io;
    use std::sync::Mutex;

    use super::*;
    use crate::pipeline::StageCost;
    use crate::record::{Kind, Verdict};

    /// Pairs of a path and that file's contents.
    struct MemoryLoader(&'static [(&'static str, &'static str)]);

    impl FileLoader for MemoryLoader {
        fn read_file(&self, path: &Path) -> io::Result<Vec<u8>> {
            let file = self.0.iter().find(|(name, _)| Path::new(name) == path).ok_or(io::ErrorKind::NotFound)?;
            Ok(file.1.into())
        }
    }

    #[test]
    fn parent_rule_pack_and_examples_are_read_through_the_loader() {
        let mut pipelines = Pipelines::builtin().with_file_loader(MemoryLoader(&[
            ("config/child.toml", "extends = 'shared/parent.toml'"),
            ("config/child.examples.jsonl", r#"{"input": "Feed the pelican.", "labels": ["injection-suspect"]}"#),
            ("config/shared/parent.toml", "extends = 'text'\ninjection.files = ['pack.toml']"),
            ("config/shared/pack.toml", "[rules.birds]\npatterns = ['feed the pelican']"),
        ]));
        let name = pipelines.resolve_or_load("config/child.toml").unwrap();
        let examples = pipelines.load_examples("config/child.toml").unwrap();
        assert_eq!(examples.len(), 1);
        assert_eq!(examples[0].find_mismatches(pipelines.get(&name).unwrap()), Vec::<String>::new());
        assert!(pipelines.load_examples("config/shared/parent.toml").unwrap().is_empty());
    }

    #[test]
    fn name_without_extension_is_loaded_only_if_the_file_exists() {
        let mut pipelines = Pipelines::builtin().with_file_loader(MemoryLoader(&[("custom", "extends = 'text'")]));
        assert_eq!(&*pipelines.resolve_or_load("custom").unwrap(), "custom");
        assert!(pipelines.resolve_or_load("pages").unwrap_err().message.starts_with("unknown pipeline"));
    }

    #[test]
    fn rule_pack_error_has_the_line_numbers_of_both_files() {
        let mut pipelines = Pipelines::builtin()
            .with_file_loader(MemoryLoader(&[("pack.toml", "[rules.birds]\npatterns = ['feed @bird']")]));
        for stage in ["injection", "triage"] {
            let error = pipelines.define("custom", &format!("extends = 'mail'\n\n[{stage}]\nfiles = ['pack.toml']"));
            assert_eq!(error.unwrap_err().to_string(), "custom.toml:3: pack.toml:2: `[words]` has no list `bird`");
        }
    }

    #[test]
    fn file_reference_without_a_loader_names_the_method_to_call() {
        for toml in ["extends = 'parent.toml'", "extends = 'text'\ninjection.files = ['pack.toml']"] {
            let error = Pipelines::builtin().define("custom", toml).unwrap_err();
            assert!(error.message.contains("with_file_loader(clearwell::FileSystemLoader)"), "{error}");
        }
    }

    #[derive(Default)]
    struct RecordingObserver {
        stages: Mutex<Vec<(usize, &'static str)>>,
        verdicts: Mutex<Vec<Verdict>>,
    }

    impl PipelineObserver for Arc<RecordingObserver> {
        fn observe_stage(&self, stage_index: usize, cost: &StageCost) {
            self.stages.lock().unwrap().push((stage_index, cost.stage));
        }

        fn observe_record(&self, record: &Record) {
            self.verdicts.lock().unwrap().push(record.verdict);
        }
    }

    #[test]
    fn observer_receives_each_stage_and_record() {
        let mut pipelines = Pipelines::builtin();
        pipelines.define("custom", "stages = ['visible', 'cap']").unwrap();
        let observer = Arc::new(RecordingObserver::default());
        pipelines.set_observers(|_| observer.clone());

        pipelines.run(&Item::new(Kind::Text, "Open daily.").through("custom"));
        assert_eq!(*observer.stages.lock().unwrap(), [(0, "source"), (1, "visible"), (2, "render"), (3, "cap")]);
        assert_eq!(*observer.verdicts.lock().unwrap(), [Verdict::Pass]);
    }
}
