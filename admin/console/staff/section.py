from admin.console.section import NavEntry, Section
from admin.console.staff import pages
from shop.i18n import LazyText
from shop.staff.roles import ROLE_NAMES

SECTION = Section(
    routes=[
        pages.list_staff,
        pages.show_new_member,
        pages.add_member,
        pages.show_member,
        pages.change_role,
        pages.disable_member,
        pages.enable_member,
        pages.reset_password,
    ],
    nav=[NavEntry(LazyText("Staff"), "/admin/staff", "shield", "staff.manage", 120)],
    events={
        "staff.added": lambda data: LazyText("Added to the staff: {role}", role=ROLE_NAMES[data["role"]]),
        "staff.role_changed": lambda data: LazyText(
            "Changed a role: {was} → {now}", was=ROLE_NAMES[data["was"]], now=ROLE_NAMES[data["role"]]
        ),
        "staff.disabled": LazyText("Disabled an account"),
        "staff.enabled": LazyText("Enabled an account"),
        "staff.password_reset": LazyText("Reset a password"),
    },
)
