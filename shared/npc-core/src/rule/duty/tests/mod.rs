mod chase;
mod directive;
mod dispatch;
mod engagement;
mod several_orders;
mod shift;
