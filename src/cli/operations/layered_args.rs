//! Reads each flag of a command from the command line, an environment variable or a file, in that order of precedence.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use clap::builder::BoolishValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use clearwell_core::{ConfigFile, format_unknown_name_error};
use clearwell_runtime::read_config_file;
use toml::{Spanned, Value};

const CONFIG_FLAG: &str = "config";

/// The arguments `T`, plus `--config`.
pub struct LayeredArgs<T> {
    matches: ArgMatches,
    args_type: PhantomData<T>,
}

/// The `--config` file. Its tables have no flag equivalent, so the command parses them itself.
pub struct SettingsFile {
    pub file: ConfigFile,
    /// The directory against which relative paths in the file are resolved.
    pub base_directory: PathBuf,
}

impl<T: Args> LayeredArgs<T> {
    /// Merges the command line, environment and file into `T`. `table_names` lists the tables that the file may contain
    /// in addition to flags.
    pub fn resolve_args(
        &self,
        command_name: &'static str,
        table_names: &[&str],
    ) -> anyhow::Result<(T, Option<SettingsFile>)> {
        let mut command = T::augment_args(Command::new(command_name)).mut_args(relax_validation).no_binary_name(true);
        command.build();
        let mut arguments = Vec::new();
        for flag in command.get_arguments().filter(|flag| self.is_explicitly_set(flag)) {
            let id = flag.get_id().as_str();
            match flag.get_action() {
                ArgAction::SetTrue => arguments.extend(self.matches.get_flag(id).then(|| format_argument(flag, None))),
                _ => arguments.extend(
                    self.matches
                        .get_raw(id)
                        .into_iter()
                        .flatten()
                        .map(|raw_value| format_argument(flag, Some(raw_value))),
                ),
            }
        }
        let file =
            self.matches.get_one::<PathBuf>(CONFIG_FLAG).map(|path| SettingsFile::from_file(path)).transpose()?;
        if let Some(settings) = &file {
            for (key, value) in settings.file.parse::<BTreeMap<Spanned<String>, Value>>()? {
                if !table_names.contains(&key.get_ref().as_str()) {
                    let conversion_result = settings.convert_to_arguments(&command, key.get_ref(), value);
                    let (flag, file_arguments) =
                        conversion_result.map_err(|message| settings.file.create_error(Some(key.span()), message))?;
                    arguments.extend(file_arguments.into_iter().filter(|_| !self.is_explicitly_set(flag)));
                }
            }
        }
        let strict_command = T::augment_args(Command::new(command_name)).no_binary_name(true);
        let args = strict_command.try_get_matches_from(arguments).and_then(|matches| T::from_arg_matches(&matches));
        Ok((args.map_err(|error| anyhow!(format_clap_error(&error)))?, file))
    }

    fn is_explicitly_set(&self, flag: &Arg) -> bool {
        let id = flag.get_id();
        self.matches.ids().any(|matched_id| matched_id == id)
            && self.matches.value_source(id.as_str()) > Some(ValueSource::DefaultValue)
    }
}

impl SettingsFile {
    fn from_file(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { file: read_config_file(path)?, base_directory: path.parent().unwrap_or(path).to_owned() })
    }

    /// Returns the flag that corresponds to `key`, and the command-line arguments equivalent to `value`.
    fn convert_to_arguments<'a>(
        &self,
        command: &'a Command,
        key: &str,
        value: Value,
    ) -> Result<(&'a Arg, Vec<OsString>), String> {
        let long_name = key.replace('_', "-");
        let iter_flags = || command.get_arguments().filter(|flag| !matches!(flag.get_action(), ArgAction::Help));
        let flag = iter_flags().find(|flag| flag.get_long() == Some(&long_name));
        let flag = flag
            .ok_or_else(|| format_unknown_name_error("setting", &long_name, iter_flags().filter_map(Arg::get_long)))?;
        let is_switch = matches!(flag.get_action(), ArgAction::SetTrue);
        let mut arguments = Vec::new();
        for value in if let Value::Array(values) = value { values } else { vec![value] } {
            arguments.extend(match value {
                Value::Boolean(is_enabled) if is_switch => is_enabled.then(|| format_argument(flag, None)),
                _ if is_switch => return Err(format!("`{key}` must be true or false")),
                Value::Integer(number) => Some(format_argument(flag, Some(number.to_string().as_ref()))),
                Value::String(text) if is_path_value(flag, &text) => {
                    Some(format_argument(flag, Some(self.base_directory.join(text).as_ref())))
                }
                Value::String(text) => Some(format_argument(flag, Some(text.as_ref()))),
                _ => return Err(format!("`{key}` must be a string or an integer")),
            });
        }
        command.clone().try_get_matches_from(&arguments).map_err(|error| format_clap_error(&error))?;
        Ok((flag, arguments))
    }
}

impl<T: Args> Args for LayeredArgs<T> {
    fn augment_args(command: Command) -> Command {
        let config_flag =
            Arg::new(CONFIG_FLAG).long(CONFIG_FLAG).value_name("FILE").value_parser(value_parser!(PathBuf));
        let config_flag = config_flag.help("A TOML file whose keys are these flags' names");
        T::augment_args(command.arg(config_flag)).mut_args(|flag| {
            let variable_name =
                format!("CLEARWELL_{}", flag.get_long().unwrap_or_default().to_uppercase().replace('-', "_"));
            relax_validation(flag).env(&*variable_name.leak()).hide_env_values(true)
        })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T> FromArgMatches for LayeredArgs<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { matches: matches.clone(), args_type: PhantomData })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.matches.clone_from(matches);
        Ok(())
    }
}

/// Makes `flag` optional, since the file may supply it, and accepts boolean values such as `1` from the environment.
fn relax_validation(flag: Arg) -> Arg {
    match flag.get_action() {
        ArgAction::SetTrue => flag.value_parser(BoolishValueParser::new()),
        _ => flag.required(false),
    }
}

fn is_path_value(flag: &Arg, value: &str) -> bool {
    flag.get_value_parser().type_id() == TypeId::of::<PathBuf>()
        || flag.get_long() == Some("pipeline") && Path::new(value).extension().is_some()
}

fn format_argument(flag: &Arg, value: Option<&OsStr>) -> OsString {
    let mut argument = OsString::from(format!("--{}", flag.get_long().unwrap_or_default()));
    argument.extend(value.into_iter().flat_map(|value| ["=".as_ref(), value]));
    argument
}

/// Returns the message of `error` on one line, without the usage text.
fn format_clap_error(error: &clap::Error) -> String {
    let message = error.to_string();
    let first_paragraph = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    first_paragraph.split_whitespace().collect::<Vec<_>>().join(" ")
}
