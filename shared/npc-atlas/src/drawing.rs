//! An atlas as SVG. The colours are left to the page's style sheet.

use maud::{Markup, html};

use crate::{Atlas, Link, Point, distance};

/// An arrowhead's length, as a part of the room that each sector has.
const ARROW: f32 = 0.06;
/// How far along its warp an arrowhead sits.
const ARROW_AT: f32 = 0.6;
/// Warps fade once their length is more than this many times the room of all sectors.
const CLEAR_LENGTH: f32 = 4.0;

/// SVG path data, which a canvas takes too.
#[derive(Debug, PartialEq)]
pub struct Paths {
    pub warps: String,
    /// An arrowhead on each one-way warp.
    pub arrows: String,
    /// From 0 to 1: how strongly to draw both, so that a tangle does not hide the sectors.
    pub opacity: f32,
}

impl Atlas {
    pub fn paths(&self) -> Paths {
        let ends = |link: &Link| (self.points[link.from], self.points[link.to]);
        let room = self.room();
        let length: f32 = self.links.iter().map(ends).map(|(from, to)| distance(from, to)).sum();
        let one_way = self.links.iter().filter(|link| !link.is_two_way);
        Paths {
            warps: self.links.iter().map(ends).map(|(from, to)| line(&[from, to])).collect(),
            arrows: one_way.map(ends).map(|(from, to)| arrowhead(from, to, room * ARROW)).collect(),
            opacity: (CLEAR_LENGTH * room * self.points.len() as f32 / length.max(1.0)).clamp(0.15, 1.0),
        }
    }

    /// The side of the square that each sector would have, if all shared the sheet evenly.
    pub fn room(&self) -> f32 {
        (self.size[0] * self.size[1] / self.points.len().max(1) as f32).sqrt().max(self.size[0] / 400.0)
    }

    /// The warps (`.warps`) and a dot for each sector (`.sectors`), under whatever `marks` adds.
    pub fn draw(&self, description: &str, marks: Markup) -> Markup {
        self.svg(None, description, marks)
    }

    /// The same, as a file of its own.
    pub fn draw_file(&self, marks: Markup) -> String {
        self.svg(Some("http://www.w3.org/2000/svg"), "", marks).into_string()
    }

    fn svg(&self, namespace: Option<&str>, description: &str, marks: Markup) -> Markup {
        let Paths { warps, arrows, opacity } = self.paths();
        // A line of no length with round ends is a dot, and one path is far smaller than many circles.
        let dots: String = self.points.iter().map(|[x, y]| format!("M{x:.1} {y:.1}h0")).collect();
        let dot = (self.room() / 6.0).clamp(1.0, 7.0);
        html! {
            svg.map xmlns=[namespace] viewBox={ "0 0 " (self.size[0]) " " (self.size[1]) }
                role="img" aria-label=(description) {
                path.warps d={ (warps) (arrows) } fill="none" opacity=(format!("{opacity:.2}"))
                    stroke-width=(format!("{:.1}", (dot / 5.0).max(0.4))) {}
                path.sectors d=(dots) stroke-linecap="round" stroke-width=(format!("{dot:.1}")) {}
                (marks)
            }
        }
    }

    /// Path data for a way through these sectors.
    pub fn trail(&self, sectors: impl IntoIterator<Item = usize>) -> String {
        line(&Vec::from_iter(sectors.into_iter().map(|sector| self.points[sector])))
    }
}

fn line(points: &[Point]) -> String {
    let step =
        |(index, [x, y]): (usize, &Point)| format!("{}{x:.1} {y:.1}", if index == 0 { 'M' } else { 'L' });
    points.iter().enumerate().map(step).collect()
}

fn arrowhead(from: Point, to: Point, size: f32) -> String {
    let length = distance(from, to).max(f32::EPSILON);
    let [dx, dy] = [0, 1].map(|axis| (to[axis] - from[axis]) / length * size.min(length / 5.0));
    let [x, y] = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * ARROW_AT);
    line(&[[x - dx - dy * 0.6, y - dy + dx * 0.6], [x, y], [x - dx + dy * 0.6, y - dy - dx * 0.6]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_warps_share_a_line_and_a_lone_one_has_an_arrow() {
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(Some);
        let atlas = Atlas::new(&corners, [(0, 1), (1, 0), (2, 1)]);
        let expected = Paths {
            warps: "M0.0 0.0L200.0 0.0M200.0 200.0L200.0 0.0".to_owned(),
            arrows: "M203.6 86.0L200.0 80.0L196.4 86.0".to_owned(),
            opacity: 1.0,
        };
        assert_eq!(atlas.paths(), expected);
    }
}
