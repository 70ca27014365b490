//! Liberty's syntax: groups of attributes, read and written with no regard to their meaning.

use std::fmt;

/// Real libraries go six deep.
const MOST_DEPTH: usize = 32;

/// `name (arguments) { … }`
#[derive(Debug, Default, PartialEq)]
pub struct Group {
    pub name: String,
    pub arguments: Vec<String>,
    /// `name : value;`
    pub simple: Vec<(String, String)>,
    /// `name (values);`
    pub complex: Vec<(String, Vec<String>)>,
    pub groups: Vec<Group>,
}

impl Group {
    /// The `library` that is the whole of `text`, with only those groups that are `wanted`.
    pub fn library(text: &str, wanted: fn(&str) -> bool) -> Result<Self, String> {
        let mut parser = Parser { rest: text, wanted };
        if parser.word().ok() != Some("library") {
            return Err("it does not start with `library (…) {`".into());
        }
        let group = parser.arguments().and_then(|name| parser.group("library", name, 0));
        let group = group.and_then(|group| match (parser.take(';'), parser.peek()) {
            (_, None) => Ok(group),
            _ => Err("more follows the library; give each a file of its own".into()),
        });
        group.map_err(|cause| {
            let line = text[..text.len() - parser.rest.len()].matches('\n').count() + 1;
            format!("line {line}: {cause}")
        })
    }

    pub fn title(&self) -> &str {
        self.arguments.first().map_or("", String::as_str)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.simple.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.get(name)?.parse().ok()
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.groups.iter().filter(move |group| group.name == name)
    }
}

impl fmt::Display for Group {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |items: &[String]| Vec::from_iter(items.iter().map(|i| format!("\"{i}\"")));
        writeln!(out, "{} ({}) {{", self.name, quoted(&self.arguments).join(", "))?;
        for (name, value) in &self.simple {
            let quote = if value.parse::<f64>().is_ok() && name != "function" { "" } else { "\"" };
            writeln!(out, "{name} : {quote}{value}{quote};")?;
        }
        for (name, values) in &self.complex {
            writeln!(out, "{name} ({});", quoted(values).join(", "))?;
        }
        self.groups.iter().try_for_each(|group| group.fmt(out))?;
        writeln!(out, "}}")
    }
}

struct Parser<'a> {
    rest: &'a str,
    wanted: fn(&str) -> bool,
}

impl<'a> Parser<'a> {
    fn group(&mut self, name: &str, arguments: Vec<String>, depth: usize) -> Result<Group, String> {
        if depth > MOST_DEPTH {
            return Err("groups are nested too deeply".into());
        }
        self.expect('{')?;
        let mut group = Group { name: name.into(), arguments, ..Group::default() };
        while !self.take('}') {
            let name = self.word()?;
            if self.take(':') {
                group.simple.push((name.into(), self.value()?));
            } else {
                let arguments = self.arguments()?;
                if self.peek() != Some('{') {
                    group.complex.push((name.into(), arguments));
                } else {
                    let inner = self.group(name, arguments, depth + 1)?;
                    group.groups.extend((self.wanted)(name).then_some(inner));
                }
            }
            // Many libraries leave it out.
            self.take(';');
        }
        Ok(group)
    }

    fn arguments(&mut self) -> Result<Vec<String>, String> {
        self.expect('(')?;
        let mut arguments = Vec::new();
        while !self.take(')') {
            arguments.push(self.text_until(&[',', ')', '\n'])?);
            self.take(',');
        }
        Ok(arguments)
    }

    fn value(&mut self) -> Result<String, String> {
        self.text_until(&[';', '\n', '}'])
    }

    /// A quoted string, or else bare text up to one of `ends`.
    fn text_until(&mut self, ends: &[char]) -> Result<String, String> {
        let quoted = self.take('"');
        let end = if quoted { self.rest.find('"') } else { self.rest.find(ends) };
        let (text, rest) = self.rest.split_at(end.ok_or("the file ends too soon")?);
        self.rest = &rest[usize::from(quoted)..];
        let text = if quoted { text } else { text.split("/*").next().unwrap_or(text) };
        Ok(text.replace(['\\', '\r', '\n'], "").trim().into())
    }

    fn word(&mut self) -> Result<&'a str, String> {
        let next = self.peek().ok_or("the file ends too soon")?;
        let after = self.rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let word = &self.rest[..self.rest.len() - after.len()];
        self.rest = after;
        if word.is_empty() { Err(format!("expected a name, and found {next:?}")) } else { Ok(word) }
    }

    fn expect(&mut self, mark: char) -> Result<(), String> {
        match self.peek() {
            _ if self.take(mark) => Ok(()),
            Some(found) => Err(format!("expected {mark:?}, and found {found:?}")),
            None => Err("the file ends too soon".into()),
        }
    }

    fn take(&mut self, mark: char) -> bool {
        let found = self.peek() == Some(mark);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    /// What follows any space and comments.
    fn peek(&mut self) -> Option<char> {
        loop {
            let is_space = |c: char| c.is_whitespace() || c == '\\' || c == '\u{feff}';
            self.rest = self.rest.trim_start_matches(is_space);
            let end = match self.rest.get(..2) {
                Some("/*") => "*/",
                Some("//") => "\n",
                _ => return self.rest.chars().next(),
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, after)| after);
        }
    }
}
