# Stands in for numpy's stubs. From 2.6 they have so many overloads that one nested expression takes mypy
# over ten minutes. This still tells an array from None, a number or a list.
from typing import Any

class ndarray(Any):
    def _operator(self, other: object) -> Any: ...
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __rand__ = __ror__ = _operator
    __add__ = __sub__ = __mul__ = __truediv__ = __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _operator

def __getattr__(name: str) -> Any: ...
