"""The local web page of `shr app`."""
