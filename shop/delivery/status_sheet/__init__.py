"""Import of a carrier's status sheet, a spreadsheet with the outcome of each parcel."""
