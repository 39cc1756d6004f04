from admin.console.account import authentication, layout, security
from admin.console.section import Section
from shop.i18n import LazyText

SECTION = Section(
    routes=[
        authentication.show_sign_in,
        authentication.submit_sign_in,
        authentication.sign_out,
        authentication.show_owner_setup,
        authentication.submit_owner_setup,
        layout.set_preferences,
        layout.poll_navigation_status,
        security.show_account,
        security.save_password,
        security.show_totp_setup,
        security.toggle_totp,
    ],
    events={
        "staff.signed_in": LazyText("Signed in"),
        "staff.password_changed": LazyText("Changed their password"),
        "staff.totp_on": LazyText("Turned on two-step sign-in"),
        "staff.totp_off": LazyText("Turned off two-step sign-in"),
    },
    banners=[layout.build_worker_banner, layout.build_proxy_banner],
)
