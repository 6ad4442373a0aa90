"""Telling a change that only adds to the tests from one that may weaken them. In doubt, it may."""
