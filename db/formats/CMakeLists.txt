ktune_room(ktune_formats ktune_spec ZLIB::ZLIB ${csv_library})
