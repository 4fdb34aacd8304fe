mod forecast;
mod lag;
mod restore;
mod step;
mod tick;
