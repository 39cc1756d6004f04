"""Order pages: the list, the detail page, editing, manual entry and export."""
