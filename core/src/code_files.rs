//! The name to suggest for a block of code that is saved.

use crate::chats::title;

/// `caption` is a language, as in `python`, and may name a file, as in `main.rs` or `js title="app.js"`.
pub(crate) fn name(caption: &str) -> String {
    let words: Vec<_> = caption.split([' ', ':', '=', '"', '/', '\\']).filter(|it| !it.is_empty()).collect();
    let is_extension =
        |word: &str| (1..=10).contains(&word.len()) && word.bytes().all(|it| it.is_ascii_alphanumeric());
    if let Some((stem, extension)) = words
        .iter()
        .filter_map(|word| word.rsplit_once('.'))
        .rfind(|(stem, end)| !stem.is_empty() && is_extension(end))
    {
        return title::file_name(stem, extension);
    }
    let language = words.first().unwrap_or(&"").to_lowercase();
    let extension = match language.as_str() {
        "dockerfile" | "docker" => return "Dockerfile".to_owned(),
        "makefile" | "make" => return "Makefile".to_owned(),
        "bash" | "shell" | "zsh" => "sh",
        "batch" => "bat",
        "c#" | "csharp" => "cs",
        "c++" => "cpp",
        "clojure" => "clj",
        "elixir" => "ex",
        "erlang" => "erl",
        "fortran" => "f90",
        "golang" => "go",
        "haskell" => "hs",
        "javascript" => "js",
        "julia" => "jl",
        "kotlin" => "kt",
        "latex" => "tex",
        "markdown" => "md",
        "matlab" | "objc" | "objective-c" => "m",
        "perl" => "pl",
        "powershell" => "ps1",
        "python" | "python3" => "py",
        "ruby" => "rb",
        "rust" => "rs",
        "typescript" => "ts",
        "console" | "plain" | "plaintext" | "text" => "txt",
        // Most other languages are known by their extension.
        other if is_extension(other) => other,
        _ => "txt",
    };
    format!("code.{extension}")
}

#[test]
fn a_block_is_named_by_its_language_or_its_file() {
    for (caption, expected) in [
        ("Python", "code.py"),
        ("c++", "code.cpp"),
        ("sql", "code.sql"),
        ("", "code.txt"),
        ("<b>", "code.txt"),
        ("dockerfile", "Dockerfile"),
        ("js title=\"src/app.test.js\"", "app.test.js"),
        ("rust:../../main.rs", "main.rs"),
    ] {
        assert_eq!(name(caption), expected);
    }
}
