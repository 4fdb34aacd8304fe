//! The browser's files, which are part of the binary.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";

const FILES: [(&str, &str, &str); 10] = [
    ("console.css", STYLE, include_str!("../assets/console.css")),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
    ("idiomorph.js", SCRIPT, include_str!("../assets/vendor/idiomorph.min.js")),
    ("page.js", SCRIPT, include_str!("../assets/page.js")),
    ("map.js", SCRIPT, include_str!("../assets/map.js")),
    ("camera.js", SCRIPT, include_str!("../assets/camera.js")),
    ("cast.js", SCRIPT, include_str!("../assets/cast.js")),
    ("paint.js", SCRIPT, include_str!("../assets/paint.js")),
    ("search.js", SCRIPT, include_str!("../assets/search.js")),
    ("shapes.js", SCRIPT, include_str!("../assets/shapes.js")),
];

pub async fn serve(Path(wanted): Path<String>) -> Response {
    let Some(&(_, kind, text)) = FILES.iter().find(|(name, ..)| *name == wanted) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    // Another build has another key, and so other addresses.
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "private, max-age=86400")], text).into_response()
}
