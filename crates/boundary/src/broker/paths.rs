//! Checks path arguments after resolving `..` components and symbolic links.

use std::path::{Component, Path, PathBuf};

use crate::decision::{DecisionCode, ensure_condition};
use crate::path_resolver::PathResolver;

/// Linux's `MAXSYMLINKS`.
const MAX_SYMLINKS: usize = 40;
/// Linux's `PATH_MAX`.
const MAX_PATH_BYTES: usize = 4096;

/// Paths that no policy can allow access to.
#[derive(Default)]
pub(super) struct ProtectedPaths {
    directories: Vec<PathBuf>,
    files: Vec<PathBuf>,
}

impl ProtectedPaths {
    pub fn add_directory(&mut self, directory: &Path, resolver: &dyn PathResolver) {
        self.directories.extend(resolve_path(directory, resolver));
    }

    pub fn add_file(&mut self, file: &Path, resolver: &dyn PathResolver) {
        self.files.extend(resolve_path(file, resolver));
    }
}

/// The working directory of a workflow's tools, and the paths that they must not access.
#[derive(Clone, Copy)]
pub(super) struct PathContext<'a> {
    pub root: &'a Path,
    pub protected_paths: &'a ProtectedPaths,
    pub resolver: &'a dyn PathResolver,
}

impl PathContext<'_> {
    /// Succeeds only if every resolution of `path` is within one of `directories`.
    pub fn check_path_within(self, directories: &[PathBuf], path: &str) -> Result<(), DecisionCode> {
        // Tools differ in how they expand, trim or convert these forms.
        let is_literal_path = !path.is_empty()
            && path.trim() == path
            && !path.starts_with(['~', '$', '-'])
            && !path.starts_with("file:")
            && !path.contains(|character: char| character.is_control() || character == '\\');
        let targets = self.compute_resolutions(path).filter(|_| is_literal_path).ok_or(DecisionCode::PathNotAllowed)?;
        let directories: Vec<_> = directories
            .iter()
            .filter_map(|directory| resolve_path(&self.root.join(directory), self.resolver))
            .collect();
        let is_in_allowed_directory =
            |target: &PathBuf| directories.iter().any(|directory| target.starts_with(directory));
        // A file's other hard links may be in any directory.
        ensure_condition(
            targets.iter().all(|target| is_in_allowed_directory(target) && !self.resolver.has_hard_links(target)),
            DecisionCode::PathNotAllowed,
        )?;
        // A tool that replaces or removes a symbolic link acts on the link itself, not on its target.
        let unresolved_path = self.root.join(path);
        let is_symlink = matches!(self.resolver.read_symlink(&unresolved_path), Ok(Some(_)));
        if is_symlink && !directories.contains(&targets[0]) {
            ensure_condition(
                unresolved_path
                    .parent()
                    .and_then(|parent| resolve_path(parent, self.resolver))
                    .as_ref()
                    .is_some_and(is_in_allowed_directory),
                DecisionCode::PathNotAllowed,
            )?;
        }
        ensure_condition(!self.contains_protected_directory(path), DecisionCode::Protected)
    }

    /// Returns whether `path` is a protected file or is within a protected directory.
    pub fn is_protected_path(self, path: &str) -> bool {
        let iter_protected_paths = || self.protected_paths.directories.iter().chain(&self.protected_paths.files);
        iter_protected_paths().next().is_some()
            && self.has_matching_resolution(path, |target| {
                iter_protected_paths().any(|protected_path| target.starts_with(protected_path))
            })
    }

    /// Returns whether `path` contains a protected directory, which a recursive tool would access.
    pub fn contains_protected_directory(self, path: &str) -> bool {
        self.has_matching_resolution(path, |target| {
            self.protected_paths.directories.iter().any(|directory| directory.starts_with(target))
        })
    }

    fn has_matching_resolution(self, path: &str, predicate: impl Fn(&PathBuf) -> bool) -> bool {
        let expanded_path =
            path.strip_prefix("~/").and_then(|remainder| Some(self.resolver.get_home_directory()?.join(remainder)));
        let path = expanded_path.as_deref().and_then(Path::to_str).unwrap_or(path.trim_start_matches("file://"));
        match self.compute_resolutions(path) {
            Some(targets) => targets.iter().any(predicate),
            // For example, a path through a symbolic link in /proc.
            None => {
                path.len() <= MAX_PATH_BYTES
                    && self.resolver.canonicalize_path(&self.root.join(path)).is_ok_and(|target| predicate(&target))
            }
        }
    }

    /// Resolves `path` in two ways: as the kernel does, and as a tool that removes `..` lexically before it follows
    /// symbolic links.
    fn compute_resolutions(self, path: &str) -> Option<[PathBuf; 2]> {
        let path = (!path.is_empty() && path.len() <= MAX_PATH_BYTES).then(|| self.root.join(path))?;
        let path = self.resolver.make_absolute(&path).ok()?;
        let kernel_resolution = resolve_path(&path, self.resolver)?;
        if path.components().all(|component| component != Component::ParentDir) {
            return Some([kernel_resolution.clone(), kernel_resolution]);
        }
        let mut normalized_path = PathBuf::new();
        for component in path.components() {
            match component {
                Component::ParentDir => _ = normalized_path.pop(),
                other => normalized_path.push(other),
            }
        }
        Some([kernel_resolution, resolve_path(&normalized_path, self.resolver)?])
    }
}

/// Like `canonicalize`, but `path` need not exist, and a dangling symbolic link resolves to the file that a write would
/// create.
fn resolve_path(path: &Path, resolver: &dyn PathResolver) -> Option<PathBuf> {
    let mut resolved_path = PathBuf::new();
    let absolute_path = resolver.make_absolute(&Path::new(".").join(path)).ok()?;
    resolve_components(&mut resolved_path, &absolute_path, &mut 0, resolver)?;
    Some(resolved_path)
}

fn resolve_components(
    resolved_path: &mut PathBuf,
    path: &Path,
    symlink_count: &mut usize,
    resolver: &dyn PathResolver,
) -> Option<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved_path.pop(),
            Component::Prefix(_) | Component::RootDir => resolved_path.push(component),
            Component::Normal(name) => {
                resolved_path.push(name);
                let Some(target) = resolver.read_symlink(resolved_path).ok()? else { continue };
                // Symbolic links in /proc resolve differently in the tool's process.
                if *symlink_count == MAX_SYMLINKS || resolved_path.starts_with("/proc") {
                    return None;
                }
                *symlink_count += 1;
                resolved_path.pop();
                resolve_components(resolved_path, &target, symlink_count, resolver)?;
            }
        }
    }
    Some(())
}
