//! Builds a [`Pipeline`] from its TOML, merged over the TOML of the pipelines that it extends.

use std::path::{Path, PathBuf};

use clearwell_types::Label;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::Pipeline;
use super::builtin::{BUILTIN_PIPELINES, find_builtin_pipeline};
use super::markup::MarkupPolicy;
use crate::config::{ConfigError, ConfigFile, format_unknown_name_error};
use crate::engine::Engines;
use crate::file_loader::FileLoader;
use crate::record::{Kind, Verdict};
use crate::stage::{NamedStage, Phase, RENDER_STAGE_NAME, Stages, VISIBLE_STAGE_NAME};

const TOP_LEVEL_KEYS: [&str; 7] = ["extends", "description", "kind", "operation", "pass_markup", "stages", "verdicts"];
/// Limits the length of an `extends` chain, which also detects cycles.
const MAX_ANCESTORS: usize = 16;

/// A pipeline's TOML file and the base directory for its relative paths.
pub(super) struct Definition {
    name: String,
    file: ConfigFile,
    directory: PathBuf,
}

impl Definition {
    pub(super) fn from_text(name: &str, text: &str) -> Self {
        let file = ConfigFile { name: format!("{name}.toml"), text: text.to_owned() };
        Self { name: name.to_owned(), file, directory: PathBuf::new() }
    }

    pub(super) fn load_file(file_loader: &dyn FileLoader, path: &Path) -> Result<Self, ConfigError> {
        Ok(Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            file: ConfigFile::load(file_loader, path)?,
            directory: path.parent().map(Path::to_owned).unwrap_or_default(),
        })
    }

    pub(super) fn build_pipeline(
        &self,
        registry: &Stages,
        file_loader: &dyn FileLoader,
    ) -> Result<Pipeline, ConfigError> {
        let mut ancestors: Vec<Self> = Vec::new();
        while let Some(parent) = ancestors.last().unwrap_or(self).load_parent(file_loader)? {
            if ancestors.len() == MAX_ANCESTORS {
                return Err(self.file.create_error(
                    None,
                    format!("`extends` forms a cycle or exceeds {MAX_ANCESTORS} levels; extend a built-in pipeline"),
                ));
            }
            ancestors.push(parent);
        }
        // Each ancestor is validated before its child, so any error belongs to the current file and its span is valid
        // there.
        let mut table = DeTable::new();
        for ancestor in ancestors.iter().rev() {
            merge_tables(&mut table, ancestor.parse_table()?);
            ancestor.build_from_table(&table, registry, file_loader)?;
        }
        merge_tables(&mut table, self.parse_table()?);
        self.build_from_table(&table, registry, file_loader)
    }

    /// Parses this file without inherited settings. Paths in a stage's `files` are resolved against `directory`, so
    /// they stay valid when inherited.
    fn parse_table(&self) -> Result<DeTable<'_>, ConfigError> {
        let mut table =
            DeTable::parse(&self.file.text).map_err(|error| self.file.convert_toml_error(&error))?.into_inner();
        for (_, options) in table.iter_mut() {
            if let DeValue::Table(options) = options.get_mut()
                && let Some(DeValue::Array(files)) = options.get_mut("files").map(Spanned::get_mut)
            {
                for file in files.iter_mut() {
                    if let DeValue::String(path) = file.get_mut() {
                        *path = self.directory.join(path.as_ref()).to_string_lossy().into_owned().into();
                    }
                }
            }
        }
        Ok(table)
    }

    fn load_parent(&self, file_loader: &dyn FileLoader) -> Result<Option<Self>, ConfigError> {
        let table = self.parse_table()?;
        let Some(value) = table.get("extends") else { return Ok(None) };
        let name: String = self.deserialize_value(value)?;
        if name.to_ascii_lowercase().ends_with(".toml") {
            return Self::load_file(file_loader, &self.directory.join(name)).map(Some);
        }
        let builtin_names = BUILTIN_PIPELINES.iter().map(|builtin| builtin.name);
        find_builtin_pipeline(&name)
            .map(|builtin| Some(Self::from_text(builtin.name, builtin.toml)))
            .ok_or_else(|| self.create_error(value, format_unknown_name_error("pipeline", &name, builtin_names)))
    }

    fn build_from_table(
        &self,
        table: &DeTable<'_>,
        registry: &Stages,
        file_loader: &dyn FileLoader,
    ) -> Result<Pipeline, ConfigError> {
        let stages = self.build_stages(table, registry, file_loader)?;
        for (key, options) in table.iter().filter(|(key, _)| !TOP_LEVEL_KEYS.contains(&key.get_ref().as_ref())) {
            let name = key.get_ref();
            if !registry.iter_names().any(|stage_name| stage_name == name) {
                return Err(self.create_error(
                    key,
                    format_unknown_name_error("key", name, TOP_LEVEL_KEYS.into_iter().chain(registry.iter_names())),
                ));
            }
            // Options are validated even for a stage that only a child pipeline lists.
            if stages.iter().all(|(listed_name, _)| listed_name != name) {
                self.build_stage(key, Some(options), registry, file_loader)?;
            }
        }
        let kind = table.get("kind").map(|value| self.deserialize_value(value)).transpose()?;
        Ok(Pipeline {
            name: self.name.as_str().into(),
            description: table
                .get("description")
                .map(|value| self.deserialize_value(value))
                .transpose()?
                .unwrap_or_default(),
            kind,
            markup_policy: self.select_markup_policy(table, kind, &stages)?,
            operation: table.get("operation").map(|value| self.deserialize_value(value)).transpose()?,
            verdicts: self.parse_verdicts(table, &stages)?,
            selector_queries: stages.iter().flat_map(|(_, stage)| stage.build_selector_queries()).collect(),
            stages,
            observer: None,
            engines: Engines::default(),
        })
    }

    fn select_markup_policy(
        &self,
        table: &DeTable<'_>,
        kind: Option<Kind>,
        stages: &[NamedStage],
    ) -> Result<MarkupPolicy, ConfigError> {
        let should_pass_markup = table.get("pass_markup").map(|value| self.deserialize_value(value)).transpose()?;
        if stages.iter().any(|(name, _)| *name == VISIBLE_STAGE_NAME) {
            return Ok(MarkupPolicy::Sanitize);
        }
        match (should_pass_markup, kind) {
            (Some(true), _) => Ok(MarkupPolicy::Pass),
            (_, None | Some(Kind::Text)) => Ok(MarkupPolicy::Refuse),
            (_, Some(kind)) => Err(self.file.create_error(
                // An inherited key has no span in this file.
                self.parse_table()?.get("stages").map(Spanned::span),
                format!(
                    "the kind `{}` can contain hidden text; add `visible` at the start of `stages`, or set \
                     `pass_markup = true` to output markup as source",
                    kind.as_str()
                ),
            )),
        }
    }

    fn build_stages(
        &self,
        table: &DeTable<'_>,
        registry: &Stages,
        file_loader: &dyn FileLoader,
    ) -> Result<Vec<NamedStage>, ConfigError> {
        let create_missing_stages_error =
            || self.file.create_error(Some(0..0), "add `extends = \"page\"` (or another pipeline), or list `stages`");
        let stage_list = table.get("stages").ok_or_else(create_missing_stages_error)?;
        let mut stages: Vec<NamedStage> = Vec::new();
        for name in self.deserialize_value::<Vec<Spanned<String>>>(stage_list)? {
            let (stage_name, stage) =
                self.build_stage(&name, table.get(name.get_ref().as_str()), registry, file_loader)?;
            if stages.iter().any(|(listed_name, _)| *listed_name == stage_name) {
                return Err(self.create_error(&name, format!("`{stage_name}` is listed twice; remove one")));
            }
            let is_dependent = |(_, listed_stage): &&NamedStage| {
                listed_stage.get_phase() > stage.get_phase() || listed_stage.get_dependencies().contains(&stage_name)
            };
            if let Some((later_name, _)) = stages.iter().find(is_dependent) {
                let message = format!(
                    "`{stage_name}` must run before `{later_name}`; reorder `stages` so that `{later_name}` receives its output"
                );
                return Err(self.create_error(&name, message));
            }
            stages.push((stage_name, stage));
        }
        if stages.iter().all(|(name, _)| *name != RENDER_STAGE_NAME) {
            let render_stage = self.build_stage(
                &Spanned::new(stage_list.span(), RENDER_STAGE_NAME),
                table.get(RENDER_STAGE_NAME),
                registry,
                file_loader,
            )?;
            stages.insert(stages.partition_point(|(_, stage)| stage.get_phase() < Phase::Render), render_stage);
        }
        Ok(stages)
    }

    fn build_stage(
        &self,
        name: &Spanned<impl AsRef<str>>,
        options: Option<&Spanned<DeValue<'_>>>,
        registry: &Stages,
        file_loader: &dyn FileLoader,
    ) -> Result<NamedStage, ConfigError> {
        let options = options.cloned().unwrap_or_else(|| Spanned::new(name.span(), DeValue::Table(DeTable::new())));
        let span = options.span();
        let name_text = name.get_ref().as_ref();
        let build_result = registry.build_stage(name_text, ValueDeserializer::from(options), file_loader);
        let build_result = build_result.ok_or_else(|| {
            self.create_error(name, format_unknown_name_error("stage", name_text, registry.iter_names()))
        })?;
        build_result.map_err(|error| self.file.create_error(error.span().or(Some(span)), error.message()))
    }

    fn parse_verdicts(&self, table: &DeTable<'_>, stages: &[NamedStage]) -> Result<Vec<(Label, Verdict)>, ConfigError> {
        // Defaults for a file that lists its own stages; without them, its detectors would not affect the verdict.
        let mut verdicts = vec![
            (Label::EMPTY, Verdict::Filtered),
            (Label::SELF_LOOP, Verdict::Filtered),
            (Label::LOOKALIKE_DOMAIN, Verdict::Quarantine),
            (Label::SOCIAL_ENGINEERING, Verdict::Quarantine),
            (Label::INJECTION_SUSPECT, Verdict::Flag),
            (Label::CONCEALED_INSTRUCTION, Verdict::Flag),
            (Label::SECRET, Verdict::Flag),
        ];
        let Some(overrides) = table.get("verdicts") else { return Ok(verdicts) };
        let iter_labels = || {
            Label::BUILTIN.iter().map(|(label, _)| label).chain(stages.iter().flat_map(|(_, stage)| stage.get_labels()))
        };
        for (name, verdict) in
            self.deserialize_value::<std::collections::BTreeMap<Spanned<String>, Verdict>>(overrides)?
        {
            let Some(&label) = iter_labels().find(|label| label.as_str() == name.get_ref()) else {
                return Err(self.create_error(
                    &name,
                    format_unknown_name_error("label", name.get_ref(), iter_labels().map(|label| label.as_str())),
                ));
            };
            verdicts.retain(|(existing_label, _)| *existing_label != label);
            verdicts.push((label, verdict));
        }
        Ok(verdicts)
    }

    fn deserialize_value<'de, T: Deserialize<'de>>(&self, value: &Spanned<DeValue<'de>>) -> Result<T, ConfigError> {
        T::deserialize(ValueDeserializer::from(value.clone())).map_err(|error| self.file.convert_toml_error(&error))
    }

    fn create_error<T>(&self, location: &Spanned<T>, message: impl std::fmt::Display) -> ConfigError {
        self.file.create_error(Some(location.span()), message)
    }
}

/// Merges `child` into `parent`. Tables merge recursively; any other value in `child` replaces the one in `parent`.
fn merge_tables<'a>(parent: &mut DeTable<'a>, child: DeTable<'a>) {
    for (key, value) in child {
        let span = value.span();
        let merged_value = match (parent.remove(key.get_ref().as_ref()).map(Spanned::into_inner), value.into_inner()) {
            (Some(DeValue::Table(mut inherited_table)), DeValue::Table(child_table)) => {
                merge_tables(&mut inherited_table, child_table);
                DeValue::Table(inherited_table)
            }
            (_, child_value) => child_value,
        };
        parent.insert(key, Spanned::new(span, merged_value));
    }
}
