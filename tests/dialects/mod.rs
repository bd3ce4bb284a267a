mod first;
mod line_ends;
mod second;
mod zed_and_zett;
