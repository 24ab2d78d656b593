"""The months' English names. Those of `calendar` follow the locale."""

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
