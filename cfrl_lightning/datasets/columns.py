from dataclasses import dataclass
@dataclass(frozen=True)
class Columns: pass
