"""The face's 3D shape."""

from visavox.core import Declaration, Scan

DECLARATION = Declaration(
    takes={Scan: None},
    kinds={"regional-icp": "visavox.face.matcher:FaceMatcher"},
    builtin="face.npz",
    sees="face",
    picture="visavox.face.picture:draw",
)
