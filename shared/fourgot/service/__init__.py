"""What every service process does: start, log, report, reload and stop."""
