"""Classifies MySQL's errors: caused by a file's rows, or an outage."""

from mailtable_core.errors import TransientError
from mailtable_loader.destinations import base
from mailtable_loader.destinations.mysql.column_types import ROW_ID_DEFINITION

# Errors caused by the rows: an invalid value, a key, a check, a trigger's SIGNAL, the row size.
_ROW_ERROR_CODES = {
    1048, 1062, 1118, 1264, 1265, 1267, 1292, 1364, 1366, 1367, 1406, 1451, 1452,
    1526, 1586, 1644, 1690, 3140, 3819, 3854, 3988, 4025,
}  # fmt: skip
_MISSING_PRIMARY_KEY_CODES = {1173, 3750}
_ACCESS_DENIED_CODES = {1044, 1142, 1143, 1227}
# Errors about the server or the schema, whose messages cannot contain a cell value.
_LOGGABLE_CODES = _ACCESS_DENIED_CODES | {
    1005, 1021, 1046, 1049, 1053, 1054, 1071, 1114, 1146, 1205, 1213, 1290,
    1665, 1836, 1927, 2006, 2013, 4031,
}  # fmt: skip
# Further server errors: disk, memory, network, limits, timeouts, privileges, replication.
_OUTAGE_CODES = _LOGGABLE_CODES | {
    *range(1048), *range(1152, 1162), *range(2000, 3000),
    1105, 1135, 1180, 1181, 1197, 1203, 1206, 1223, 1226, 1317, 1370, 1412, 1449, 1598,
    1615, 1637, 1785, 1786, 1787, 1792, 1969, 3024, 3100, 3101,
}  # fmt: skip


def translate_driver_error(error: Exception) -> Exception:
    """Return the error to raise for an aiomysql error or an OSError."""
    if isinstance(error, OSError) or not isinstance(error.args[0], int):
        return TransientError("The connection to MySQL was lost.")
    error_code, server_message = error.args[0], error.args[-1]
    if error_code in _ROW_ERROR_CODES:
        return base.build_rejection_error("MySQL", server_message)
    if error_code in _MISSING_PRIMARY_KEY_CODES:
        return TransientError(
            "MySQL requires a primary key, and the table has none. "
            f"Run ALTER TABLE … ADD {ROW_ID_DEFINITION}."
        )
    if error_code not in _OUTAGE_CODES:
        return base.UnclassifiedDatabaseError("MySQL", error_code, server_message)
    cause = server_message if error_code in _LOGGABLE_CODES else f"error {error_code}"
    hint = f" {base.GRANT_HINT}" if error_code in _ACCESS_DENIED_CODES else ""
    return TransientError(f"MySQL reported: {cause}.{hint}")
