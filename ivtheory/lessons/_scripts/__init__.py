"""One script for each lesson. They use public names only, so that a copy runs anywhere."""
