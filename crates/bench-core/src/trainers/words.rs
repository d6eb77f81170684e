//! Splits a command into words, and fills their placeholders.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::Fault;
use crate::run::named;

pub(super) const SEED: &str = "seed";
pub(super) const RUN_DIR: &str = "run_dir";

/// `{name}` is a placeholder (group 2) and `{{name}}` its escape (group 1). Other braces, a shell's
/// `${name}` among them, are plain text.
static BRACES: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[A-Za-z_][\w.-]*";
    Regex::new(&format!(r"\$\{{{name}\}}|\{{(\{{{name}\}})\}}|\{{({name})\}}")).expect("the pattern is valid")
});

/// A shell's variable, whose name is group 1.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{?([A-Za-z_]\w*)").expect("the pattern is valid"));

/// A tilde (group 1) that stands for the home folder.
static HOME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[\s=:])(~)(?:$|[\s/])").expect("the pattern is valid"));

pub(super) fn placeholders(word: &str) -> impl Iterator<Item = &str> {
    BRACES.captures_iter(word).filter_map(|found| Some(found.get(2)?.as_str()))
}

/// Replaces each placeholder in one pass, so that braces in a value stay text.
pub(super) fn fill(word: &str, value: impl Fn(&str) -> Option<String>) -> Result<String, Fault> {
    if let Some(name) = placeholders(word).find(|name| value(name).is_none()) {
        return Err(Fault::new(format!("the placeholder {{{name}}} has no value")));
    }
    let replacement = |found: &regex_lite::Captures| match (found.get(1), found.get(2)) {
        (Some(escaped), _) => escaped.as_str().to_owned(),
        (_, Some(name)) => value(name.as_str()).unwrap_or_default(),
        _ => found[0].to_owned(),
    };
    Ok(BRACES.replace_all(word, replacement).into_owned())
}

/// The words with their placeholders filled. One that a value leaves empty is dropped, so that a flag can be absent.
pub(super) fn fill_all(words: &[String], value: impl Fn(&str) -> Option<String>) -> Result<Vec<String>, Fault> {
    let filled =
        words.iter().map(|word| Ok(Some(fill(word, &value)?).filter(|text| word.is_empty() || !text.is_empty())));
    filled.filter_map(Result::transpose).collect()
}

/// The words of a command, or why it cannot run without a shell. There is at least one.
pub(super) fn split(command: &str) -> Result<Vec<String>, String> {
    let command = &with_home(command, &unquoted(command), |home| shell_words::quote(home).into_owned());
    let words = shell_words::split(command).map_err(|error| format!("{error} in `{command}`"))?;
    let program = words.first().ok_or("the command is empty")?;
    if program.split_once('=').is_some_and(|(name, _)| is_variable(name)) {
        let env = named("env");
        return Err(format!("`{program}` is not a program; set it with {env}, or start the command with `env`"));
    }
    let has_shell = words.iter().any(|word| is_shell(word));
    let mut previous = "";
    for (bare, word) in unquoted(command).split_ascii_whitespace().zip(&words) {
        if let Some(sign) = bare.chars().find(|&sign| "|&;<>".contains(sign)) {
            return Err(format!(
                "`{sign}` needs a shell, and commands run without one; wrap the command in \
                 `bash -o pipefail -c '...'`, in which a pipe hides no crash, or quote the sign to pass it on as text"
            ));
        }
        // After `sh -c` or `bash -lc`, a shell does get the word.
        let is_code = has_shell && previous.starts_with('-') && previous.ends_with('c');
        let names_files = bare.contains(['*', '?', '[']) && glob::glob(word).is_ok_and(|mut it| it.next().is_some());
        if !is_code && (bare.contains(['$', '`']) || names_files) {
            return Err(format!(
                "a shell would expand `{word}`, and commands run without one; write it out, or wrap the command in \
                 `sh -c '...'`. If the program is to get that very text, put the word in single quotes"
            ));
        }
        previous = word;
    }
    Ok(words)
}

/// Refuses a value that holds a variable which a shell would have expanded. Its quotes are gone, so one that is
/// not set is taken for the program's own syntax, as Hydra's `${width}` is.
pub(super) fn check_value(value: &str) -> Result<(), String> {
    let mut names = VARIABLE.captures_iter(value).filter_map(|found| Some(found.get(1)?.as_str()));
    match names.find(|name| std::env::var_os(name).is_some()) {
        Some(name) => Err(format!("no shell expands the variable `${name}` in a value; write it out")),
        None => Ok(()),
    }
}

/// A value with the home folder in place of `~`.
pub(super) fn at_home(value: &str) -> String {
    if value.contains("~/") { with_home(value, value, str::to_owned) } else { value.to_owned() }
}

/// `text` with the home folder wherever `bare`, which is as long, has a tilde that stands for it.
fn with_home(text: &str, bare: &str, spelt: impl Fn(&str) -> String) -> String {
    let mut text = text.to_owned();
    if let Ok(home) = std::env::var("HOME") {
        let tildes: Vec<_> = HOME.captures_iter(bare).filter_map(|found| Some(found.get(1)?.range())).collect();
        tildes.into_iter().rev().for_each(|tilde| text.replace_range(tilde, &spelt(&home)));
    }
    text
}

fn is_shell(program: &str) -> bool {
    ["sh", "bash", "dash", "ksh", "zsh"].contains(&program.rsplit('/').next().unwrap_or(program))
}

pub(super) fn is_variable(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// The command with `_` for each byte that is a quote or that a quote protects from a shell.
fn unquoted(command: &str) -> String {
    let (mut bare, mut quote) = (String::new(), None);
    let mut bytes = command.bytes().map(char::from).peekable();
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (None, '\\') if bytes.next_if_eq(&'\n').is_some() => bare.push_str("  "),
            (None | Some('"'), '\\') if bytes.next().is_some() => bare.push_str("__"),
            (None, '\'' | '"') => {
                quote = Some(byte);
                bare.push('_');
            }
            (Some('"'), '$' | '`') => bare.push(byte),
            (Some(open), _) => {
                quote = quote.filter(|_| byte != open);
                bare.push('_');
            }
            (None, _) => bare.push(if byte.is_ascii() { byte } else { '_' }),
        }
    }
    bare
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_in_single_braces_is_a_placeholder() {
        let value = |name: &str| (name == "lr").then(|| "a b {lr}".to_owned());
        let filled = fill(r#"x={lr},{{lr}},${lr},{},{"k":{lr}},{lr:.3f}"#, value).unwrap();
        assert_eq!(filled, r#"x=a b {lr},{lr},${lr},{},{"k":a b {lr}},{lr:.3f}"#);
        assert!(fill("{other}", value).unwrap_err().to_string().contains("{other}"));
    }

    #[test]
    fn shell_syntax_is_refused_unless_it_is_quoted() {
        for command in ["a | b", "a>log", "a && b", "a; b", "a $HOME", "a `b`", "X=1 a", "a 'b", " "] {
            assert!(split(command).is_err(), "{command}");
        }
        let words = split(r#"sh -c 'a | b' "c \" > d" e\;f ~key x=1"#).unwrap();
        assert_eq!(words, ["sh", "-c", "a | b", "c \" > d", "e;f", "~key", "x=1"]);
    }

    #[test]
    fn what_a_shell_would_expand_is_refused_unless_it_is_quoted_or_reaches_one() {
        for word in [r#""$DATA""#, r#""a b/${X}""#, "--n=$(nproc)", "*.toml", "sr?", "[r-t]rc"] {
            let problem = split(&format!("train 'é b' \\\n {word} z")).unwrap_err();
            assert!(problem.starts_with("a shell would expand"), "{word}: {problem}");
        }
        let meant = r#"sh -c "train $X" '$X' "\$X" "*.toml" \* *.none a?b=c [64,64] {lr} {"a":1,"b":2}"#;
        assert_eq!(split(meant).unwrap(), shell_words::split(meant).unwrap());
        assert!(check_value("bin:$PATH").is_err() && check_value("${model.width}").is_ok());
    }

    #[test]
    fn a_bare_tilde_is_the_home_folder() {
        let home = std::env::var("HOME").unwrap();
        let words = split("~/é 'é' ~/a data=~/b '~/c' ~key a~/d").unwrap().join(" ");
        assert_eq!(words, format!("{home}/é é {home}/a data={home}/b ~/c ~key a~/d"));
        assert_eq!([at_home("~/a"), at_home("~")], [format!("{home}/a"), "~".to_owned()]);
    }
}
