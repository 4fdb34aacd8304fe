mod guard;
mod names;
mod place;
mod venue;
