//! Pieces of a page. Whatever takes text escapes it.

/// In characters. A report's strings may be megabytes long, and a page repeats them.
const LONGEST_TEXT: usize = 1000;

pub fn escaped(text: &str) -> String {
    in_full(&shortened(text))
}

pub fn in_full(text: &str) -> String {
    let visible =
        text.replace(|letter: char| letter.is_control() && !"\n\t".contains(letter), "\u{fffd}");
    html_escape::encode_quoted_attribute(&visible).into()
}

pub fn shortened(text: &str) -> String {
    cut(text, LONGEST_TEXT)
}

/// To at most so many characters. It ends with a whole word, unless that would lose half of it.
pub fn cut(text: &str, room: usize) -> String {
    if text.chars().nth(room).is_none() {
        return text.into();
    }
    let mut kept = String::from_iter(text.chars().take(room));
    match kept.rfind(char::is_whitespace).filter(|&end| end >= kept.len() / 2) {
        Some(end) => kept.truncate(end),
        None => drop(kept.pop()),
    }
    kept + "…"
}

pub fn paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", escaped(text))
}

pub fn preformatted(id: &str, text: &str) -> String {
    format!("<pre id=\"{id}\">{}</pre>\n", escaped(text))
}

/// `content` is markup.
pub fn section(title: &str, content: &str) -> String {
    format!("<section>\n<h2>{}</h2>\n{content}</section>\n", escaped(title))
}

/// `figures` are markup.
pub fn side_by_side(figures: impl IntoIterator<Item = String>) -> String {
    format!("<div class=\"figures\">\n{}</div>\n", String::from_iter(figures))
}

/// `content` is markup.
pub fn figure(id: &str, title: &str, content: &str, note: &str) -> String {
    let (title, note) = (escaped(title), paragraph(note));
    format!("<figure id=\"{id}\">\n<figcaption>{title}</figcaption>\n{content}{note}</figure>\n")
}

/// The first cell of a row is its name.
pub fn table(
    id: &str,
    heads: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let cell = |tag: &str, text: &str| format!("<{tag}>{}</{tag}>", escaped(text));
    let cue =
        if heads.len() > 3 { "<p class=\"cue\">The table scrolls sideways →</p>" } else { "" };
    let heads: String = heads.iter().map(|head| cell("th", head.as_ref())).collect();
    let row = |row: Vec<String>| {
        let figures = String::from_iter(row[1..].iter().map(|text| cell("td", text)));
        format!("<tr>{}{figures}</tr>\n", cell("th", &row[0]))
    };
    let rows: String = rows.into_iter().map(row).collect();
    format!(
        "{cue}<div class=\"table\" tabindex=\"0\"><table id=\"{id}\">\n\
         <thead><tr>{heads}</tr></thead>\n{rows}</table></div>\n"
    )
}

pub fn document(title: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{} · matchwire</title>\n<style>\n{}</style>\n\
         </head>\n<body>\n{body}</body>\n</html>\n",
        escaped(title),
        include_str!("style.css")
    )
}
