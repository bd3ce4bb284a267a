//! Every limit of the product. Each lies well above real use; past it, the refusal is quick.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// The largest file that is read.
pub const FILE_BYTES: usize = 16 * MIB;
/// Of a session's transcript that the hook searches for a compaction.
pub const TRANSCRIPT_BYTES: usize = 128 * MIB;
/// The most that is read, and the most text that is returned, for one answer.
pub const ANSWER_BYTES: usize = 64 * MIB;
/// The most names that are looked up for one answer.
pub const ANSWER_PROBES: usize = 500_000;
/// The most entries in a folder that has to be listed.
pub const LISTING_ENTRIES: usize = 250_000;
/// The most folders that one glob or one rules folder may span.
pub const GLOB_FOLDERS: usize = 1_000;
/// The most folders that one folder of skills may span.
pub const SKILL_FOLDERS: usize = 50_000;
/// How many levels of folders are searched for skills past the last that an agent reads.
pub const SKILL_LEVELS_BEYOND: usize = 3;
/// The most symlinks followed for one path, as in Linux.
pub const SYMLINK_HOPS: usize = 40;
/// The most imports followed for one answer.
pub const IMPORTS: usize = 2_000;
/// The largest settings file that is parsed.
pub const SETTINGS_BYTES: usize = 4 * MIB;
/// The largest `.instructd.toml`.
pub const TEAM_FILE_BYTES: usize = 256 * KIB;
/// One path or pattern in the team's file, and the pairs of braces in it.
pub const TEAM_PATTERN_BYTES: usize = KIB;
pub const TEAM_PATTERN_BRACES: usize = 32;
/// The largest index of git that is read. That is some eight million files.
pub const GIT_INDEX_BYTES: usize = 1024 * MIB;
/// How deep git's config files may include each other, as in git, and how many there may be.
pub const GIT_INCLUDE_DEPTH: usize = 10;
pub const GIT_CONFIG_FILES: usize = 1_000;
/// The most values in a list of settings whose every value is tried on every file or folder.
pub const SETTING_VALUES: usize = 100;
/// How much of a file is searched for imports.
pub const IMPORT_SEARCH_BYTES: usize = 4 * MIB;
/// The most paths, and the most commands, that the doctor tries in one file.
pub const REFERENCES: usize = 1_000;
/// The most manifests of one kind in which the doctor looks for a command.
pub const MANIFESTS: usize = 2_000;
/// The most dead paths that the doctor looks for in git's history.
pub const RENAMES_SOUGHT: usize = 200;
/// How many commits it goes back for them.
pub const RENAME_COMMITS: usize = 1_000;
/// The most paths that it compares in one of those commits.
pub const RENAME_PATHS: usize = 50_000;
/// The most line ends and characters of markup that are parsed as Markdown in one file. The rest is plain text.
pub const MARKDOWN_MARKS: usize = 250_000;

/// The largest frontmatter.
pub const FRONTMATTER_BYTES: usize = 256 * KIB;
/// How deep its YAML may nest.
pub const YAML_DEPTH: usize = 32;
/// The most values in it, with those that aliases repeat.
pub const YAML_VALUES: usize = 10_000;
/// The length of one list of globs, once braces are expanded.
pub const GLOB_LIST_BYTES: usize = 64 * KIB;
/// The most patterns that the braces of one list may give.
pub const GLOB_PATTERNS: usize = 1_000;
/// The most text that is copied to expand them.
pub const BRACE_WORK_BYTES: usize = 4 * MIB;
/// The most negated globs that are tried for one of Copilot's rules, and the most faults that are noted.
pub const NEGATED_GLOBS: usize = 16;
/// The most times that rules are tried on paths, for one answer.
pub const GLOB_MATCHES: usize = 1_000_000;

/// The largest template.
pub const TEMPLATE_BYTES: usize = 256 * KIB;
/// The size of its tags together. For each word in them, the parser counts the lines from the start.
pub const TEMPLATE_TAG_BYTES: usize = 16 * KIB;
/// How deep blocks, subexpressions and partials may nest.
pub const TEMPLATE_DEPTH: usize = 32;
/// How deep `#each` loops may nest.
pub const TEMPLATE_LOOPS: usize = 4;
/// The most elements in a template, with its partials put in.
pub const TEMPLATE_ELEMENTS: usize = 100_000;

/// The largest request, or batch.
pub const REQUEST_BYTES: usize = 4 * MIB;
/// The most calls in a batch.
pub const BATCH_CALLS: usize = 1_000;
/// The most `paths` and `mentions` in a query or a conversation.
pub const QUERY_PATHS: usize = 10_000;
/// The longest path in a query, as in Linux.
pub const PATH_BYTES: usize = 4 * KIB;
/// The most open connections.
pub const CONNECTIONS: usize = 4_096;
/// The most unanswered requests on a connection; the next one waits.
pub const REQUESTS_IN_FLIGHT: usize = 64;
/// The most subscriptions on one connection.
pub const CONNECTION_SUBSCRIPTIONS: usize = 4_096;
/// The most different queries that are subscribed to or registered at once.
pub const WATCHED_QUERIES: usize = 10_000;
/// The most cached answers that nobody subscribes to.
pub const CACHE_ENTRIES: usize = 1_024;
/// The most memory that those answers take.
pub const CACHE_BYTES: usize = 32 * MIB;
/// The most threads that wait on the file system for one worktree.
pub const ROOT_THREADS: usize = 4;
/// The most threads that wait on the file system in all.
pub const WORKER_THREADS: usize = 512;
/// How long an answer may wait for the file system.
pub const ANSWER_TIME: Duration = Duration::from_secs(10);
/// The most conversations that are kept; a further one ends the one that was used longest ago.
pub const CONVERSATIONS: usize = 1_000;
/// A conversation that is not used for this long ends.
pub const CONVERSATION_TIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// The largest text that a hook gives for one file on a read.
pub const UNASKED_BYTES: usize = 80_000;
/// The most that a hook lists of rules on request and skills, by their paths and descriptions.
pub const LISTED_BYTES: usize = 16_000;
/// How long the MCP server waits for its host to name its roots.
pub const ROOTS_WAIT: Duration = Duration::from_secs(2);
/// How long an offer waits for the session's previous one to be confirmed.
pub const OFFER_WAIT: Duration = Duration::from_secs(1);

/// The most text in the inputs of one tool call. Linux passes no longer command to a shell.
pub const PERMISSION_BYTES: usize = 128 * KIB;
/// The longest pattern in a tool's permissions.
pub const PATTERN_BYTES: usize = 16 * KIB;
/// The most that a pattern's compiled size, times the size of the inputs, may come to.
pub const PATTERN_WORK: u64 = 1 << 35;
/// No further pattern is tried on a tool call after this time.
pub const PERMISSION_TIME: Duration = Duration::from_secs(2);
/// The most substitutions in a shell command, and the most compound commands.
pub const SHELL_CONSTRUCTS: usize = 1_000;
/// The most words and operators in a shell command. Each parenthesis or `case` around one counts it twice.
pub const SHELL_WORK: usize = 250_000;

/// A larger file is left out of a checkpoint.
pub const CHECKPOINT_FILE_BYTES: u64 = 100 * MIB as u64;
/// A worktree with more files and folders is refused.
pub const CHECKPOINT_PATHS: u64 = 2_000_000;
/// A deeper folder is left out.
pub const CHECKPOINT_DEPTH: usize = 128;
/// A longer label is cut.
pub const LABEL_CHARS: usize = 200;
/// An ignored or linked folder with more paths beneath it is not searched for instruction files.
pub const SEARCHED_PATHS: usize = 1_000;
/// Past that, an ignored folder with at most this many entries still has each of them tried alone.
pub const SEARCHED_ENTRIES: usize = 32;
/// A larger file is not compared line by line.
pub const DIFFED_FILE_BYTES: usize = 8 * MIB;
/// Once a diff has this much patch text, further files get only their counts.
pub const PATCH_BYTES: usize = 32 * MIB;
/// How long to wait for another checkpoint or rewind of the same worktree.
pub const CHECKPOINT_WAIT: Duration = Duration::from_secs(120);
