"""Where the parts of a picture go. The templates turn these into SVG."""
