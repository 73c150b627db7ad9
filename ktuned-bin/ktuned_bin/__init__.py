"""ktune's programs in `bin` and its library in `lib`, where the package `ktuned` finds them."""
