"""One compiled interpreter that runs any network, for many weight vectors at once.

Importing a module here may load or compile its kernels, so there are no re-exports.
"""
