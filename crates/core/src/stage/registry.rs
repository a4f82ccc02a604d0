//! The registry that maps stage names to stage types.

use serde::de::{DeserializeOwned, Error};
use toml::de::ValueDeserializer;

use super::{
    Cap, Encoded, Extract, InjectionConfig, MainContent, Render, Secrets, Stage, StageConfig, TriageConfig, Unicode,
    Visible,
};
use crate::file_loader::FileLoader;

/// The name of the stage that every pipeline includes, even if its `stages` list omits it.
pub(crate) const RENDER_STAGE_NAME: &str = "render";

/// The name of the stage that removes hidden content from markup.
pub(crate) const VISIBLE_STAGE_NAME: &str = "visible";

pub(crate) type NamedStage = (&'static str, Box<dyn Stage>);
type StageFactory = fn(ValueDeserializer<'_>, &dyn FileLoader) -> Result<Box<dyn Stage>, toml::de::Error>;

/// The registry of stages that a pipeline may list.
pub struct Stages(Vec<(&'static str, StageFactory)>);

impl Default for Stages {
    /// Returns a registry of the built-in stages.
    fn default() -> Self {
        Self(Vec::new())
            .with::<Visible>(VISIBLE_STAGE_NAME)
            .with::<Extract>("extract")
            .with::<MainContent>("main")
            .with::<Render>(RENDER_STAGE_NAME)
            .with::<Unicode>("unicode")
            .with::<Encoded>("encoded")
            .with::<Secrets>("secrets")
            .with_config::<InjectionConfig>("injection")
            .with_config::<TriageConfig>("triage")
            .with::<Cap>("cap")
    }
}

impl Stages {
    /// Registers stage type `S`, which is deserialized from the pipeline's TOML table called `name`.
    #[must_use]
    pub fn with<S: Stage + DeserializeOwned + 'static>(self, name: &'static str) -> Self {
        self.with_factory(name, |options, _| Ok(Box::new(S::deserialize(options)?)))
    }

    /// Registers the stage that `C` builds. `C` is deserialized from the pipeline's TOML table called `name`.
    #[must_use]
    pub fn with_config<C: StageConfig>(self, name: &'static str) -> Self {
        self.with_factory(name, |options, file_loader| {
            Ok(Box::new(C::deserialize(options)?.build(file_loader).map_err(toml::de::Error::custom)?))
        })
    }

    fn with_factory(mut self, name: &'static str, factory: StageFactory) -> Self {
        self.0.retain(|(registered_name, _)| *registered_name != name);
        self.0.push((name, factory));
        self
    }

    pub(crate) fn iter_names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(name, _)| *name)
    }

    /// Builds the stage called `name` from `options`. Returns `None` if `name` is not registered.
    pub(crate) fn build_stage(
        &self,
        name: &str,
        options: ValueDeserializer<'_>,
        file_loader: &dyn FileLoader,
    ) -> Option<Result<NamedStage, toml::de::Error>> {
        let (name, factory) = self.0.iter().find(|(registered_name, _)| *registered_name == name)?;
        Some(factory(options, file_loader).map(|stage| (*name, stage)))
    }
}
