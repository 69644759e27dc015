"""Research in a browser: the box above the results, threads and shared links."""
