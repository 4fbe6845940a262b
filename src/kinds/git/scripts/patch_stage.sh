# shellcheck shell=dash
# needs: state
# shellcheck disable=SC2034,SC2154 # variables cross to and from other scripts

# Sets eb_stage to where a patch of the current directory is prepared. That is inside the directory
# if it can be, so that a rename puts each file in place.
eb_patch_find_stage() {
    eb_stage=${PWD%/}/.envboot-patch
    [ ! -w . ] || return 0
    eb_state
    eb_stage=$eb_dir/patch-$(pwd -P | "$eb_cksum" | tr ' ' -)
}
