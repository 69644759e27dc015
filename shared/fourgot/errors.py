class OperatorError(Exception):
    """Something only the operator can put right. It is shown as one line, with no traceback."""


# sysexits' EX_CONFIG: tells a supervisor that starting again will not help.
OPERATOR_ERROR_EXIT = 78
