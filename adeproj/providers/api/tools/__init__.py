"""The file and shell tools for models that come with no agent program. `toolbox` offers them."""
