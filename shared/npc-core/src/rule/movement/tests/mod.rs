mod days;
mod driven;
mod progress;
mod stranding;
mod timing;
mod together;
mod travel;
