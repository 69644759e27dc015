"""TypeScript and JavaScript, in QuickJS."""
