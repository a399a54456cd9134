"""The journal version as it is printed (JMLR 14, 2013), with a correction beside each slip."""
