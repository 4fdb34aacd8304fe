mod clock;
mod diary;
mod diary_properties;
mod map_properties;
mod schedule;
