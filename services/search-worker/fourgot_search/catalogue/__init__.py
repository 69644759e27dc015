"""From definitions, settings and plugins to engines that can be asked."""
