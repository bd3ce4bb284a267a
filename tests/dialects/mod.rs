mod first;
mod second;
mod zed_and_zett;
