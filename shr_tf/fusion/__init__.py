"""Several shots of one page to one without glare: align, match exposure, blend."""
