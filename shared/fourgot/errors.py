import os


class OperatorError(Exception):
    """Something only the operator can put right. It is shown as one line, with no traceback."""


# sysexits' EX_CONFIG: tells a supervisor that starting again will not help.
OPERATOR_ERROR_EXIT = 78


def cannot_listen(host: str, port: int, error: OSError) -> OperatorError:
    reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
    return OperatorError(f"cannot listen on {host}:{port}: {reason}; choose another with --host or --port")
