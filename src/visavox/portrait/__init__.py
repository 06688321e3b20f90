"""The face's appearance, in a photo or a video."""

from visavox.core import Declaration, Photo, Video

DECLARATION = Declaration(
    takes={Photo: None, Video: None},
    kinds={"portrait-sface": "visavox.portrait.matcher:PortraitMatcher"},
    pretrained="visavox.portrait.pretrained:pretrained_model",
    downloads="visavox.portrait.pretrained:FILES",
    veto=0.998,
    sees="face",
    presence="visavox.lips.synchrony:check_speaking",
)
